public struct InnerValue {}
