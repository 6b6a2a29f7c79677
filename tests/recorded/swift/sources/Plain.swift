public struct PlainValue {}
