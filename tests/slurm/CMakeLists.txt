add_python_test(slurm.binding FILE test_binding.py LABELS unit RANKS 1)
add_python_test(slurm.scripts FILE test_scripts.py LABELS slurm RANKS 1)
add_python_test(slurm.jobs FILE test_jobs.py LABELS slurm RANKS 2)
add_python_test(slurm.time_limit FILE test_jobs.py LABELS slurm stress MARK stress RANKS 4)
