<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gpstudio">
    <comment>GP Studio project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="gpstudio"/>
    <glob pattern="*.gpstudio"/>
  </mime-type>
</mime-info>
