<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-pcadesk">
    <comment>PCA Desk project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="pcadesk"/>
    <glob pattern="*.pcadesk"/>
  </mime-type>
</mime-info>
