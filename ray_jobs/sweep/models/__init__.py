"""The classifiers, and one trial of one."""
