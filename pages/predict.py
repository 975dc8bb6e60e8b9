from ndt_core.ui import shell
from ndt_core.ui.models import predict_page

shell.guard()
predict_page.show()
