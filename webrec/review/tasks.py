from webrec.jobs.running import task
from webrec.jobs.sweeping import chore
from webrec.review import checking
from webrec.scenes.recognizing import after_recognition

task("check-named")(checking.run)
after_recognition(checking.follow)
chore(5)(checking.count_uncounted)
