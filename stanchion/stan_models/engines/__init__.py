"""The two engines that run a Stan program, behind one interface."""
