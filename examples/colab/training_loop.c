/* Stands in for the Swift code, so that the example needs no Swift toolchain. Only the symbol's name matters: it is
   what swiftc calls the getter of Device.trainingDevices. */
int training_devices(void) __asm__("\"$s10TensorFlow6DeviceV17x10_training_loopE0E7DevicesSayACGvgZ\"");

int training_devices(void) { return 2; }
