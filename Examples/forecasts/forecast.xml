<?xml version="1.0" encoding="UTF-8"?>
<forecast place="Tromsø">
  <day date="2026-03-01">
    <summary>Snow showers</summary>
    <low>-7.5</low>
    <high>-2</high>
  </day>
  <day date="2026-03-02">
    <summary>Clear &amp; cold</summary>
    <low>-11</low>
    <high>-4.5</high>
  </day>
</forecast>
