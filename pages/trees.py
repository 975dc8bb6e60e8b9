from ndt_core.ui import shell, trees_page

shell.guard()
trees_page.show()
