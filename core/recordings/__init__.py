"""Audio and video into timed words, with their speakers told apart by voice."""
