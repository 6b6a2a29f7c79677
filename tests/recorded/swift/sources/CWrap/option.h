int option(void);
