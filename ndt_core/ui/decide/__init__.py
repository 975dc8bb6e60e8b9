"""The Decide tab: name the event and the goal, and see the cut-off and what follows from it."""
