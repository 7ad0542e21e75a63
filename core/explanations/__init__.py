"""Why an argument may be flawed: a template, with slots filled by the argument's own words."""
