public struct HiddenValue {}
