from ndt_core.ui import data_page, shell

shell.guard()
data_page.show()
