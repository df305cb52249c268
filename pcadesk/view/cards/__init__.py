"""Cards are the panels of the tabs. Each creates a task for its content, which the presenter runs on a worker."""
