      print *, field(3)
