from ndt_core.ui import shell
from ndt_core.ui.data import page

shell.guard()
page.show()
