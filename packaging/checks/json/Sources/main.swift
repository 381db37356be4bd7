import FerryJSON
import FoundationEssentials

let numbers: [Int] = try FerryJSONDecoder().decode([Int].self, from: Data("[1, 2, 3]".utf8))
print(numbers.reduce(0, +))
