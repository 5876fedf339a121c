<?xml version="1.0" encoding="UTF-8"?>
<!-- An invented blog, written by a model for this example. -->
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/">
  <channel>
    <title>Quarry Engineering</title>
    <link>https://quarry.example/blog/</link>
    <description>Notes from the team that runs Quarry's data platform</description>
    <item>
      <title>The nightly load that took all night</title>
      <link>https://quarry.example/blog/nightly-load</link>
      <pubDate>Tue, 15 Sep 2026 09:00:00 +0000</pubDate>
      <dc:creator>Imke Varga</dc:creator>
      <category>Postgres</category>
      <category>Performance</category>
      <content:encoded><![CDATA[
        <p>4 min read</p>
        <p>In March our nightly load of delivery tickets took 40 minutes. By August it took seven hours, and the
        morning reports were built from yesterday's data. The number of tickets had only doubled, so something
        was growing faster than the data.</p>
        <p>The query plan showed it. Each ticket was upserted on its own, and a trigger then recomputed the total
        of its whole order. Large customers had begun to place standing orders with thousands of tickets, which
        made the work quadratic.</p>
        <p>We now copy the tickets into an unlogged staging table, merge them in one statement, and recompute
        each touched order once at the end. The trigger is gone. The load takes six minutes, and an alert fires
        if the time per ticket rises for three nights in a row.</p>
      ]]></content:encoded>
    </item>
    <item>
      <title>Why we write dates in UTC &amp; say so</title>
      <link>https://quarry.example/blog/dates-in-utc</link>
      <pubDate>Mon, 05 Oct 2026 16:30:00 +0200</pubDate>
      <dc:creator>Tomas Okonkwo</dc:creator>
      <category>Conventions</category>
      <content:encoded><![CDATA[
        <p>Every team ends up with a rule about time. Ours is short: an instant is stored in UTC, with the offset
        written out, and a calendar date is never turned into an instant.</p>
        <p>The first half is common advice. The second is broken more often. A birthday, an invoice date and a
        public holiday are not moments, and giving them a midnight invites some later conversion to move them to
        the day before. Keep them as dates, in a column whose type says so.</p>
        <p>Future appointments are the exception to both. Governments change their clocks at short notice, so
        store what the customer asked for, a wall-clock time and a named zone, and work out the instant when you
        need it. None of this is new, but having it on one page has shortened many reviews.</p>
      ]]></content:encoded>
    </item>
    <item>
      <title>Finding 31,000 weighings that were counted twice</title>
      <link>https://quarry.example/blog/counted-twice</link>
      <pubDate>Thu, 22 Oct 2026 11:15:00 +0000</pubDate>
      <dc:creator>Imke Varga</dc:creator>
      <category>Messaging</category>
      <category>Data quality</category>
      <content:encoded><![CDATA[
        <p>Finance noticed that one site seemed to ship two percent more gravel than it dug. The scales were
        accurate. The extra tonnes existed only in our warehouse.</p>
        <p>That site has a poor mobile link. When an acknowledgement was lost, the weighbridge sent its reading
        again, and our consumer gave each arrival a fresh identifier. Over fourteen months it had stored 31,000
        readings twice.</p>
        <p>The fix was to let the device name the event. A reading's key is now the scale's serial number and its
        own counter, and a unique index turns a repeat into a no-op. We removed the old duplicates by matching
        plate, weight and time, and the site's books have balanced to within a lorry load each month since.</p>
      ]]></content:encoded>
    </item>
    <item>
      <title>Come and see us at Data Days</title>
      <link>https://quarry.example/blog/data-days</link>
      <pubDate>Wed, 11 Nov 2026 08:00:00 +0000</pubDate>
      <category>Events</category>
      <content:encoded><![CDATA[
        <p>Five of us will be at Data Days in Ghent next month, and we would like to meet you.</p>
        <p>On the first morning Tomas gives a talk on schema reviews that people do not dread. After lunch Imke
        runs a workshop on reading query plans; bring a laptop and your slowest query. On the second day we host
        a round table for small teams who look after their own warehouse, with no slides and no sales.</p>
        <p>We are also hiring two data engineers and one analyst, remote within Europe. If you are curious about
        what a quarry does with a data team, find us at stand 14, where there will be coffee and a working model
        of a rotary screen. Slides will appear here the week after.</p>
      ]]></content:encoded>
    </item>
  </channel>
</rss>
