"""Rules for questionnaires: answers in words, the items among the columns, and the survey tools' exports."""
