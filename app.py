from ndt_core.ui import shell

shell.run()
