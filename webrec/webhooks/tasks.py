from webrec.jobs.sweeping import chore
from webrec.webhooks import announcing, delivering

chore(1)(delivering.start_senders)
chore(5)(announcing.announce_failures)
chore(60)(delivering.forget_old)
