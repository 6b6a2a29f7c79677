"""From each kind of input to the scenes in which needs went unmet, and through the engine to findings."""
