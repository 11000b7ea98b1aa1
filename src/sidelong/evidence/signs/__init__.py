"""Signs that somebody is worth a look. They order the review list and never flag."""
