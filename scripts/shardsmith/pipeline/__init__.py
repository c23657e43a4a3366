"""From a config to jobs: the plan, the cache, and what each job runs."""
