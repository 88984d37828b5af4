"""The compiled loops. A number that depends on the parameters holds a value for each lane.

`walk` moves an animal from one decision to the next, and `entries` finds each option's entry in
each view. Between them they write steps, which `learner` reads: a whole record of them in
`replay`, `derivatives` and `nudges`, and one at a time in `describe` and `simulate`.
"""
