from webrec.jobs.running import task
from webrec.jobs.sweeping import chore
from webrec.review import checking

task("check-named")(checking.run)
chore(5)(checking.count_uncounted)
