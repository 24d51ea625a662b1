<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <componentDescriptors>
    <componentDescriptor>contents.xml</componentDescriptor>
  </componentDescriptors>
  <files>
    <file>
      <source>target/training-run/classes.list</source>
      <outputDirectory>libs</outputDirectory>
    </file>
  </files>
</assembly>
