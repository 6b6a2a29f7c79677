internal import Hidden
@_exported import Inner
import struct Plain.PlainValue
