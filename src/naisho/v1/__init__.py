"""Generated from proto/naisho/v1 by `make proto`."""
