from ndt_core.ui import shell
from ndt_core.ui.models import trees_page

shell.guard()
trees_page.show()
