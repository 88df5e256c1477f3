"""Any TransDETR in the light install: --weights is the directory from tools/export.py."""

model = dict(type="ExportedTransDETR", weights=None)
