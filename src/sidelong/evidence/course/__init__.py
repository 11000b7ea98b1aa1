"""Two people whose agreement adds up over the exams of a course."""
