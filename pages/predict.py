from ndt_core.ui import predict_page, shell

shell.guard()
predict_page.show()
