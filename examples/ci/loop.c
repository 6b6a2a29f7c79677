int x10_device_count(void);

int x10_train(void) { return x10_device_count(); }
