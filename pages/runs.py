from ndt_core.ui import runs_page, shell

shell.guard()
runs_page.show()
