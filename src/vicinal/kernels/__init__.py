"""What compiled loops share: the compiler set-up, strings, hashing, top-k and term weights."""
