"""The loops that drive a rule: replaying a tape, describing it, and simulating.

No function here is called as it stands. `compiler` copies them all for each rule, with the
placeholders in `agent` bound to that rule's methods, and compiles the copies. A number that
depends on the parameters is `Lanes`: it holds a value for each of several parameter sets.
"""
