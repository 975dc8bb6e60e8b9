from ndt_core.ui import results_page, shell

shell.guard()
results_page.show()
