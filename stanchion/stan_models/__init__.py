"""From a model to its draws: the Stan programs, the pilot that tunes them, and the engines that run them."""
