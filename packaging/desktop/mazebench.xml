<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mazebench">
    <comment>mazebench project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="mazebench"/>
    <glob pattern="*.mazebench"/>
  </mime-type>
</mime-info>
