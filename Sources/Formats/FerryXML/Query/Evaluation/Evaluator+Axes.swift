extension Evaluator {
    /// Visits an axis, nearest node first, for as long as `visit` returns true.
    @inline(__always)
    func walk(_ axis: Axis, from node: FerryXMLTree.Node, _ visit: (FerryXMLTree.Node) throws -> Bool) throws {
        let (arena, index): (Arena, Int) = (node.arena, node.index)
        // A namespace node shares its element's index, yet has no children, attributes or siblings.
        let isNamespace: Bool = node.kind == .namespace
        func visitAll(_ indices: some Sequence<Int>, where isWanted: (Int) -> Bool = { _ in true }) throws {
            for index: Int in indices {
                guard isWanted(index) else {
                    try charge(1)
                    continue
                }
                guard try visit(FerryXMLTree.Node(arena, index)) else { return }
            }
        }
        func isContent(_ index: Int) -> Bool { !arena.records[index].isInTag }

        if axis == .itself || axis == .descendantOrSelf || axis == .ancestorOrSelf, try !visit(node) { return }
        switch axis {
        case .parent: try visitAll([node.parent?.index].compactMap(\.self))
        case .ancestor, .ancestorOrSelf:
            if let parent = node.parent { try visitAll(sequence(first: parent.index, next: arena.parent)) }
        case .following:
            try visitAll((isNamespace ? index + 1 : arena.end(of: index))..<arena.records.count, where: isContent)
        case .preceding: try visitAll((0..<index).reversed()) { isContent($0) && arena.end(of: $0) <= index }
        case _ where isNamespace, .itself: break
        case .child:
            try charge(arena.tag(of: index).count)
            try visitAll(arena.children(of: index))
        case .descendant, .descendantOrSelf: try visitAll(index + 1..<arena.end(of: index), where: isContent)
        case .attribute: try visitAll(arena.tag(of: index)) { arena.kind(at: $0) == .attribute }
        case .followingSibling: try visitAll(sequence(first: index, next: arena.nextSibling).dropFirst())
        case .precedingSibling:
            var (last, climbed): (Int, Int) = (index, 0)
            while let sibling = arena.previousSibling(of: last, climbed: &climbed),
                try visit(FerryXMLTree.Node(arena, sibling))
            {
                last = sibling
            }
            try charge(climbed)
        case .namespace:
            guard node.kind == .element else { return }
            for declaration: Int in try [0] + declarationsInScope(at: node) {
                guard try visit(FerryXMLTree.Node(namespaceOf: node, declaration: declaration)) else { return }
            }
        }
    }

    /// As ``Arena/bindingsInScope(at:)``, but charged to the step budget.
    func declarationsInScope(at node: FerryXMLTree.Node) throws -> [Int] {
        try chargeAncestry(of: node)
        return node.arena.bindingsInScope(at: node.index)
    }

    /// Charges the step budget for reading the start tags of a node and its ancestors.
    func chargeAncestry(of node: FerryXMLTree.Node) throws {
        for element: Int in sequence(first: node.index, next: node.arena.parent) {
            try charge(1 + 2 * node.arena.tag(of: element).count)
        }
    }
}
