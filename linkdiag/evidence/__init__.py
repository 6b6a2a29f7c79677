"""Where else a symbol or a library exists."""
