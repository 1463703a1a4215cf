<kit>
  <part no="007"><name>Frame <b>large</b></name>
    <part no="8"><name>Bolt</name><step>glue<step>dry</step></step></part>
    <step>cut</step>
    <spec><size><size>3</size></size></spec>
  </part>
  <box><part no="9" new="yes"><name>Wheel</name><spec><size>4</size></spec></part></box>
</kit>
