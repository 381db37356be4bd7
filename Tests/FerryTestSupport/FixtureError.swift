/// A fault in a test's surroundings, as opposed to one in the code under test.
package struct FixtureError: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}
