from ndt_core.ui import shell
from ndt_core.ui.method_page import show

shell.guard()
show()
