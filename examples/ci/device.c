int x10_device_count(void) { return 1; }
