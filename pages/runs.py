from ndt_core.ui import shell
from ndt_core.ui.runs import page

shell.guard()
page.show()
