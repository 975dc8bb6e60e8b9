from ndt_core.ui import method_page, shell

shell.guard()
method_page.show()
