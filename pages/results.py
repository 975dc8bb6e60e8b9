from ndt_core.ui import shell
from ndt_core.ui.results import page

shell.guard()
page.show()
