import CWrap
@_implementationOnly import Hidden
import struct Plain.PlainValue
@_exported import Shown
